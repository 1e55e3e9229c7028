// An ELMo-style language model of one's own notes, which need no labels. Training it needs allennlp-models.
{
  size:: 256,
  layers:: 2,
  epochs:: 10,

  dataset_reader: { type: 'language_model_text' },
  train_data_path: 'starter:notes.train',
  validation_data_path: 'starter:notes.dev',
  data_loader: { batch_size: 32, shuffle: true },
  model: {
    type: 'language_model',
    bidirectional: true,
    dropout: 0.1,
    text_field_embedder: {
      token_embedders: {
        tokens: { type: 'empty' },
        characters: {
          type: 'character_encoding',
          embedding: { num_embeddings: 262, embedding_dim: 16, vocab_namespace: null },
          encoder: {
            type: 'cnn-highway',
            embedding_dim: 16,
            filters: [[width, $.size / 2] for width in [2, 3, 4, 5]],
            num_highway: 1,
            projection_dim: $.size,
            do_layer_norm: true,
          },
        },
      },
    },
    contextualizer: { type: 'bilm_lstm', size: $.size, num_layers: $.layers },
  },
  trainer: {
    type: 'clinical_ie',
    num_epochs: $.epochs,
    optimizer: { type: 'fused_adamw', lr: 0.002 },
    grad_norm: 1.0,
    checkpointer: { keep_most_recent_by_count: 1 },
    run_confidence_checks: false,
    callbacks: [{ type: 'console_logger', should_log_inputs: false }],
  },
}
