# What one user does, in order. With `verify`, a cluster run finds writes that are lost or applied twice.
#journeys:
#  order:
#    service: $service
#    steps:
#      - {method: POST, path: /orders, json: {order: "{id}", amount: 100}}
#    verify: {path: "/orders/{id}", applied: {/charged: 100}}
