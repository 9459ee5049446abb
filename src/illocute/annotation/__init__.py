"""Labelling by people: projects, their export, and comparing labelled files."""
