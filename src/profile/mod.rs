//! Reading a recording in parallel, with symbols.
