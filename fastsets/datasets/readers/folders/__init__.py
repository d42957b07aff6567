"""Folders of images: ``walk`` finds the files, and ``levels`` what each folder stands for."""
