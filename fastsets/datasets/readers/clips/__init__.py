"""Files that hold a whole set: videos, animated GIFs and TIFFs of several pages."""
