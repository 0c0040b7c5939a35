---
- name: Import the image into Ceph
  bolted.metal.image:
    name: "{{ image_import_name }}"
    file: "{{ image_import_file }}"
    checksum: "{{ image_import_checksum }}"
    from: "{{ image_import_from }}"
    offer: "{{ image_import_offer }}"
    public: "{{ image_import_public }}"
    chosen_site: "{{ image_import_site }}"
