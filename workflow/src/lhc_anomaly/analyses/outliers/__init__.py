"""The isolation forest on any sample: which events are unusual, and why."""
