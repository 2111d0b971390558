"""Refs: short names such as `e12`, by which an agent points at a control in a later call.

targets    which controls get one, and what each is known by
context    the headings and branches that a control stands under
subjects   the plain labels and fields that say which record a button acts on
following  which control of a new reading is which of the last
book       keeping that between processes, and handing out numbers
"""
