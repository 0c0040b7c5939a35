---
- name: Import the image into Ceph
  bolted.metal.image:
    name: "{{ image_import_name }}"
    file: "{{ image_import_file }}"
    public: "{{ image_import_public }}"
    site: "{{ image_import_site }}"
