"""Sends one message to one channel. What to send, and when to try again, is the service's job."""

from sentinel.notify.chat_text import cut
from sentinel.notify.message import Message, Undelivered
from sentinel.notify.sender import SEND_SECONDS, ChannelSender, require_usable

__all__ = ["SEND_SECONDS", "ChannelSender", "Message", "Undelivered", "cut", "require_usable"]
