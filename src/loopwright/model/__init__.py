"""Array models: their language, their files, their proofs, and the plain loops that they mean."""
