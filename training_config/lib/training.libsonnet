// What all configs share: data, batching and the trainer. Fields with `::` are settings to override.
{
  // The reader for validation and prediction. Training adds the augmenters to it.
  reader:: error 'a config needs a reader',
  augmenters:: [],
  epochs:: 30,
  batch_tokens:: 2000,
  learning_rate:: 0.004,

  dataset_reader: $.reader + { augmenters: $.augmenters },
  validation_dataset_reader: $.reader,
  train_data_path: ['starter:conversations.train', 'starter:notes.train'],
  validation_data_path: ['starter:conversations.dev', 'starter:notes.dev'],
  datasets_for_vocab_creation: ['train'],
  include_in_archive: ['resources'],
  data_loader: {
    batch_sampler: { type: 'token_budget', max_tokens: $.batch_tokens },
    // With this set, AllenNLP reads the data again for each epoch, so augmentation is new each time.
    max_instances_in_memory: if $.augmenters == [] then null else 20000,
    quiet: true,
  },
  validation_data_loader: { batch_sampler: { type: 'token_budget', max_tokens: 12000, noise: 0 }, quiet: true },
  trainer: {
    type: 'clinical_ie',
    num_epochs: $.epochs,
    validation_metric: '+mean_f1',
    optimizer: { type: 'fused_adamw', lr: $.learning_rate },
    learning_rate_scheduler: { type: 'warmup_and_decay' },
    grad_norm: 5.0,
    checkpointer: { keep_most_recent_by_count: 1 },
    run_confidence_checks: false,
    callbacks: [
      // By default, this callback logs the token ids of the first batch.
      { type: 'console_logger', should_log_inputs: false },
      { type: 'calibrate' },
    ],
  },
}
