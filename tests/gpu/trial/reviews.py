import torch
from transformers import BertConfig, BertForSequenceClassification, Trainer, TrainingArguments

config = BertConfig(
    vocab_size=500, hidden_size=64, num_hidden_layers=2, num_attention_heads=2, num_labels=5
)
rows = [{"input_ids": torch.randint(500, (32,)), "labels": 1 + i % 5} for i in range(200)]
arguments = TrainingArguments("out", report_to=[], save_strategy="no", disable_tqdm=True)
Trainer(BertForSequenceClassification(config), arguments, train_dataset=rows).train()
