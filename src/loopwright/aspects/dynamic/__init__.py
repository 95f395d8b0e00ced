"""`apply dynamic`: what is known at weave time is evaluated, and the rest of the body becomes C."""
