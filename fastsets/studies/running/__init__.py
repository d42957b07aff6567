"""Making a study's runs: preparing the data, then fitting and timing each method on each split."""
