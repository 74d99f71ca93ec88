"""AutoGen's round-robin group chat: one process, one event loop, one model client.

Usage: debate.py BASE_URL NAME...

Each line of input is a job, {"topics": [...], "rounds": N}. Its topics are
debated at once, and a line of output says that all have ended.
"""

import asyncio
import json
import sys

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_ext.models.openai import OpenAIChatCompletionClient


async def debate(client, names, topic, rounds):
    agents = [
        AssistantAgent(
            name,
            model_client=client,
            model_client_stream=True,
            system_message=f"You are {name}, a participant in a team's debate.",
        )
        for name in names
    ]
    await RoundRobinGroupChat(agents, max_turns=rounds * len(agents)).run(task=topic)


async def main(base_url, *names):
    client = OpenAIChatCompletionClient(
        model="mock-1",
        base_url=base_url,
        api_key="dummy",
        model_info={
            "family": "unknown",
            "vision": False,
            "function_calling": False,
            "json_output": False,
            "structured_output": False,
        },
        # The mock, like some compatible servers, takes no "name" in a message.
        include_name_in_message=False,
        add_name_prefixes=True,
        stream_options={"include_usage": True},
    )
    while line := await asyncio.to_thread(sys.stdin.readline):
        job = json.loads(line)
        await asyncio.gather(*(debate(client, names, topic, job["rounds"]) for topic in job["topics"]))
        print("done", flush=True)
    await client.close()


asyncio.run(main(*sys.argv[1:]))
