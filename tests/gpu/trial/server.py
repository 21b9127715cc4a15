import torch


class Server:
    def __init__(self):
        self.memory = torch.zeros(8192, 1024, device="cuda")
        self.query = torch.randn(1024, device="cuda")
        self.graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.graph):
            self.scores = (self.memory * self.query).sum(-1)

    def grow(self):
        self.memory = torch.cat([self.memory, torch.zeros_like(self.memory)])
        torch.cuda.empty_cache()

    def best(self):
        self.graph.replay()
        return self.scores.argmax().item()


server = Server()
print(server.best())
server.grow()
print(server.best())
