"""Policies: what turns a batch of creatures' senses into actions, evolved or written by hand."""
