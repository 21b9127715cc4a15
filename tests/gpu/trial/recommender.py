import torch


class Ratings(torch.nn.Module):
    def __init__(self, users, items):
        super().__init__()
        self.users = torch.nn.Embedding(users, 32)
        self.items = torch.nn.Embedding(items, 32)

    def forward(self, user_ids, item_ids):
        taste = self.users(user_ids)
        traits = self.items(item_ids)
        return (taste * traits).sum(-1)


users = torch.arange(4096) % 900
items = torch.arange(4096) // 8
items[3000:] += 40
model = torch.compile(Ratings(len(users.unique()), len(items.unique())).cuda())
for some_users, some_items in zip(users.split(256), items.split(256), strict=True):
    model(some_users.cuda(), some_items.cuda()).square().mean().backward()
torch.cuda.synchronize()
