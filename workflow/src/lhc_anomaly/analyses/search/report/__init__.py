"""Wording, pages and figures. They are made from stored tables, so a change reruns no fit."""
