"""Lightning's training loop, with validation, clipping and a checkpoint to resume from."""

import functools
import tempfile

import lightning
import torch
from lightning.fabric.plugins.environments import LightningEnvironment
from outside import parse_options, run_cases
from outside_torch import classifier, image_batches, to_array
from reproducible import make_deterministic


class Classifier(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.network = classifier()
        self.losses = []

    def training_step(self, batch):
        loss = torch.nn.functional.cross_entropy(self.network(batch[0]), batch[1])
        self.losses.append(loss.detach())
        return loss

    def validation_step(self, batch):
        self.training_step(batch)

    def configure_optimizers(self):
        return torch.optim.AdamW(self.parameters(), lr=1e-3)


def train(precision):
    make_deterministic()
    model, batches = Classifier(), image_batches()
    with tempfile.TemporaryDirectory() as folder:
        checkpoint = None
        for epochs in (1, 2):
            trainer = lightning.Trainer(
                accelerator=options.device,
                devices=1,
                # Looking for a cluster would start MPI wherever mpi4py is installed.
                plugins=[LightningEnvironment()],
                precision=precision,
                max_epochs=epochs,
                gradient_clip_val=1,
                default_root_dir=folder,
                logger=False,
                enable_progress_bar=False,
                enable_model_summary=False,
            )
            trainer.fit(model, batches, batches, ckpt_path=checkpoint)
            checkpoint = trainer.checkpoint_callback.best_model_path
    yield from map(to_array, [*model.losses, *model.state_dict().values()])


options = parse_options()
run_cases(options, {name: functools.partial(train, name) for name in ("32-true", "bf16-mixed")})
