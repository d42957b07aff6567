"""The eleven image-set methods that the DSRID paper compares with."""
