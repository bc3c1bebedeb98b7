//! The fields of tracepoint samples, from the formats that a recording carries.
