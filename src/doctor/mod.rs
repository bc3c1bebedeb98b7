//! What this machine can record, and whether it records it rightly.
