"""What a run leaves behind: ``runs.csv``, its environment, and the folder that holds them."""
