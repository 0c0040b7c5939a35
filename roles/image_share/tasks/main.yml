---
- name: Make or withdraw the offers
  bolted.metal.image_offer:
    name: "{{ image_share_name }}"
    with: "{{ image_share_with }}"
    state: "{{ image_share_state }}"
    chosen_site: "{{ image_share_site }}"
