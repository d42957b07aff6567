"""Small and large inputs for each kernel, as a ``WORKLOADS`` table in each module."""
