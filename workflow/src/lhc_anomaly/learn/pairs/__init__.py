"""The parts of the recommended classifier, which sees each event as a pair of jets."""
