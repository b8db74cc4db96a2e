"""The channels, each of which proposes selections of events for the scan to test."""
