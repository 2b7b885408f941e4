//! Set-membership identification: every model that explains a log.
