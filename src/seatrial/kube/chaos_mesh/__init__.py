"""Our faults and plans as Chaos Mesh's objects. Nothing here touches a cluster."""
