//! Online learning of disturbance-action policies behind a safety filter.
