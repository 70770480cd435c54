"""Networks and their losses. Each maps tensors to tensors and knows nothing of files or training."""
