"""The jobs that run rounds of trials until they have an answer: `assess` and `trim`."""
