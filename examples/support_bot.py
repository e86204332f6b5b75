"""A support bot that remembers each customer from one conversation to the next. It needs no LLM.

Usage: python examples/support_bot.py CUSTOMER. Type a question, or "Remember: ...". End with Ctrl-D.
"""

import argparse
import sys

from memoranda_sdk import Memoranda

REMEMBER = "Remember:"


def remember(customer: Memoranda, message_id: str, text: str) -> str:
    # The lasting memory keeps a link to the message, which `explain` shows.
    memory = customer.promote(message_id, type="preference", content=text)
    return f"Noted: {memory.content}"


def answer(customer: Memoranda, run_id: str, question: str) -> str:
    context = customer.context(question, run_id=run_id, types=["fact", "preference"], token_budget=500)
    if not context.memory_ids:
        return "I have nothing on that."
    # A bot with an LLM would put `context.text` in its prompt. This one quotes the best memory.
    best = customer.get(context.memory_ids[0])
    customer.feedback(context.receipt_id, used_ids=[best.id])
    return f"From my notes: {best.content}"


def converse(customer: Memoranda) -> None:
    run_id = customer.open_run("Help a customer").run_id
    for line in filter(None, map(str.strip, sys.stdin)):
        message = customer.add(line, type="message", run_id=run_id, speaker="customer")
        if message.state == "quarantined":
            print("A colleague will look at that message.")
        elif line.startswith(REMEMBER) and (text := line.removeprefix(REMEMBER).strip()):
            print(remember(customer, message.id, text))
        else:
            print(answer(customer, run_id, line))
    # Closing credits the outcome to each memory that the run was given.
    print(f"Summary: {customer.close_run(run_id, 'success', extract=False).summary}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("customer", help="the customer's user id")
    with Memoranda(agent_id="support-bot", user_id=parser.parse_args().customer) as client:
        converse(client)
