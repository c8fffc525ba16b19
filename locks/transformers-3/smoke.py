"""Fine-tune a tiny BERT through the module paths of Transformers 3, save it, and load it."""

import os
import tempfile

import torch
import transformers
from transformers.configuration_bert import BertConfig
from transformers.modeling_bert import BertForSequenceClassification
from transformers.tokenization_bert_fast import BertTokenizerFast

torch.manual_seed(0)
torch.set_num_threads(1)
words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "good", "dull", "film"]
config = BertConfig(len(words), 16, 1, 2, intermediate_size=32)
model = BertForSequenceClassification(config)
labels = torch.tensor([1, 0])

with tempfile.TemporaryDirectory() as folder:
    vocabulary = os.path.join(folder, "vocab.txt")
    with open(vocabulary, "w") as file:
        file.write("\n".join(words))
    batch = BertTokenizerFast(vocabulary)(["a good film", "a dull film"], return_tensors="pt")
    optimizer = transformers.AdamW(model.parameters(), lr=0.01)
    for _ in range(60):
        optimizer.zero_grad()
        loss, _ = model(**batch, labels=labels)
        loss.backward()
        optimizer.step()
    model.save_pretrained(folder)
    (scores,) = BertForSequenceClassification.from_pretrained(folder)(**batch)
assert torch.equal(scores.argmax(1), labels), "the loaded model did not learn its two sentences"
print("fine-tuned and reloaded BERT on Transformers " + transformers.__version__)
