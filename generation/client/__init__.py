"""The one client for OpenAI and compatible servers. The openai package loads at the first run."""

from generation.client.asking import Answer, Client, NoAnswer
from generation.client.endpoints import find_address
from generation.client.prompts import Message, Prompt, Sampling
from generation.client.replies import Unfit
from generation.client.work import CallSettings, ModelWork

__all__ = ["Answer", "CallSettings", "Client", "Message", "ModelWork", "NoAnswer", "Prompt", "Sampling"]
__all__ += ["Unfit", "find_address"]
