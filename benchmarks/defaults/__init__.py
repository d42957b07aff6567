"""How the default classifiers of sets fare on real data, as it is and under harder conditions."""
