"""The models of a set that several baselines share: subspaces, patches and Gaussians."""
