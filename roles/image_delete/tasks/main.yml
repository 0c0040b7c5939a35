---
- name: Delete the image
  bolted.metal.image_deletion:
    name: "{{ image_delete_name }}"
    public: "{{ image_delete_public }}"
    chosen_site: "{{ image_delete_site }}"
