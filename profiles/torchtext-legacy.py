"""Read a CSV file through Field and BucketIterator, and train a classifier on the batches."""

import tempfile
from pathlib import Path

import torch
import torchtext
from torchtext.legacy import data

torch.manual_seed(0)
torch.set_num_threads(1)
text, label = data.Field(lower=True, batch_first=True), data.LabelField()
with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "reviews.csv")
    path.write_text("A good film,yes\nGood,yes\nA dull film,no\nVery very dull,no\n")
    reviews = data.TabularDataset(str(path), "csv", [("text", text), ("label", label)])
text.build_vocab(reviews)
label.build_vocab(reviews)
batches = data.BucketIterator(reviews, batch_size=2, sort_key=lambda review: len(review.text))

model = torch.nn.EmbeddingBag(len(text.vocab), len(label.vocab))
optimizer = torch.optim.Adam(model.parameters(), lr=0.2)
for _ in range(30):
    for batch in batches:
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(batch.text), batch.label).backward()
        optimizer.step()
guesses = model(text.process([["good"], ["dull"]])).argmax(1)
assert [label.vocab.itos[guess] for guess in guesses] == ["yes", "no"], "nothing was learned"
print("trained a classifier on torchtext " + torchtext.__version__)
