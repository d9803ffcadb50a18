- id: seatrial
  name: seatrial check
  description: Simulates faults on Kubernetes manifests, and fails on a break that the baseline lacks.
  entry: seatrial check
  args: [.]
  language: python
  files: \.(ya?ml|json|tpl)$
  pass_filenames: false
