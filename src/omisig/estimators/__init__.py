"""What every step and learner shares: scikit-learn's interface, and checks of what Python users pass."""
