"""The topic model: Labeled LDA and PLDA by one collapsed Gibbs sampler, and inference for new documents."""
