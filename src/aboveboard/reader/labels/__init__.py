"""Where labels come from: several labellers, or a model as teacher."""
