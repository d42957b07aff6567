"""Trained models: choosing a method, probabilities, rejection, saving and loading."""
