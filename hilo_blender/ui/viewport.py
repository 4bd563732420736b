"""Shows a result in the viewport that the artist is working in."""

import bpy

from ..scene import record


def show(rig: bpy.types.Object, area: bpy.types.Area | None) -> None:
    """An avatar with its colours; a fitted body alone, through the photo's camera."""
    if not area or area.type != "VIEW_3D":
        return
    space, region = area.spaces.active, next(region for region in area.regions if region.type == "WINDOW")
    space.shading.color_type = "TEXTURE"
    with bpy.context.temp_override(area=area, region=region):
        if space.local_view:
            bpy.ops.view3d.localview()
        if record.kind(rig) == "avatar":
            if space.camera and record.rig_of(space.camera):
                space.use_local_camera = False
            bpy.ops.view3d.view_selected()
            return
        bpy.ops.view3d.localview(frame_selected=False)
        for thing in rig.children_recursive:
            thing.local_view_set(space, True)
        space.use_local_camera, space.camera = True, record.part(rig, "camera")
        space.region_3d.view_perspective = "CAMERA"
        bpy.ops.view3d.view_center_camera()
