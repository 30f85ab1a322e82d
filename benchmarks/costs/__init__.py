"""What each model, reader, flag and command costs, beside a plain run of our own."""
