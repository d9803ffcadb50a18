"""Two LangGraph agents: a scout finds a flight and a booker books it.

It needs langgraph and langchain-openai.
"""

import os
import sys

from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

FLIGHTS = {"Lisbon": ("TP451", 129), "Oslo": ("SK902", 210), "Naples": ("AZ117", 88)}
model = ChatOpenAI(model=os.environ.get("MODEL", "gpt-4.1-mini"), streaming=True)


@tool
def search(city: str) -> dict:
    """Finds the cheapest flight to a city."""
    flight, price = FLIGHTS.get(city, ("none", 0))
    return {"city": city, "flight": flight, "price": price}


@tool
def book(flight: str) -> dict:
    """Books a seat."""
    return {"booked": flight}


def agent(role, tools):
    def think(state):
        return {"messages": [model.bind_tools(tools).invoke([SystemMessage(role), *state["messages"]])]}

    graph = StateGraph(MessagesState).add_node(think).add_node("tools", ToolNode(tools))
    graph.add_edge(START, "think").add_conditional_edges("think", tools_condition).add_edge("tools", "think")
    worker = graph.compile()
    # Each agent hears only the last word of the one before.
    return lambda state: {
        "messages": worker.invoke({"messages": [HumanMessage(state["messages"][-1].content)]})["messages"][
            -1:
        ]
    }


team = StateGraph(MessagesState)
team.add_node(
    "scout", agent("You are the scout. Find the cheapest flight, and name it and its price.", [search])
)
team.add_node(
    "booker", agent("You are the booker. Book the flight, and confirm where to and what for.", [book])
)
team.add_edge(START, "scout").add_edge("scout", "booker").add_edge("booker", END)
print(team.compile().invoke({"messages": [HumanMessage(sys.stdin.read())]})["messages"][-1].content)
