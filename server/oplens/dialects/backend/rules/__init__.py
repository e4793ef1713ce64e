"""What gen_backend_stubs and gen_lazy_tensor refuse, and what they let slip."""
