// The weight noise and L2 of R-SAT's Table 2.
{
  model+: { regularizer: { regexes: [['weight', { type: 'l2', alpha: 1e-4 }]] } },
  trainer+: { callbacks+: [{ type: 'weight_noise', std: 1e-3 }] },
}
