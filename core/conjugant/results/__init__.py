"""What is stored and asked: metrics, records, curves, questions and answers."""
