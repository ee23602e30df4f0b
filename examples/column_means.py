import torch

import goodie


def fit(problem, settings):
    x = problem.x  # nodes × features, with NaN for a missing value
    means = x.nanmean(dim=0).nan_to_num()
    return goodie.train_gcn(problem, torch.where(x.isnan(), means, x), settings)
