#include "load/gltf/draco.h"

#include <draco/compression/decode.h>
#include <new>
#include <vector>

struct draco_mesh {
    struct attribute {
        std::vector<uint8_t> bytes;
        uint32_t id, width, component;
    };
    std::vector<uint32_t> indices;
    std::vector<attribute> attributes;
    uint32_t vertex_count = 0;
};

namespace
{

constexpr uint32_t gltf_int8 = 5120, gltf_uint32 = 5125, gltf_float = 5126;

// Draco lists the integers of up to 32 bits in the same order as glTF. 0 is any other type.
uint32_t component_of(draco::DataType type)
{
    if (type >= draco::DT_INT8 && type <= draco::DT_UINT32)
        return gltf_int8 + (type - draco::DT_INT8);
    return type == draco::DT_FLOAT32 ? gltf_float : 0;
}

// Draco stores each distinct value once, where glTF has one for each vertex.
bool copy_attribute(draco_mesh &mesh, const draco::PointAttribute &from)
{
    const uint32_t component = component_of(from.data_type());
    if (component == 0)
        return true;
    const size_t size =
        size_t(from.num_components()) * size_t(draco::DataTypeLength(from.data_type()));
    if (!from.buffer() || size_t(from.byte_stride()) != size ||
        from.buffer()->data_size() < from.size() * size ||
        (!from.is_mapping_identity() && from.indices_map_size() < mesh.vertex_count))
        return false;
    std::vector<uint8_t> bytes(mesh.vertex_count * size);
    for (uint32_t i = 0; i < mesh.vertex_count; i++) {
        const draco::AttributeValueIndex index = from.mapped_index(draco::PointIndex(i));
        if (index.value() >= from.size())
            return false;
        from.GetValue(index, bytes.data() + i * size);
    }
    mesh.attributes.push_back(
        {std::move(bytes), from.unique_id(), uint32_t(from.num_components()), component});
    return true;
}

bool decode(draco_mesh &mesh, const uint8_t *bytes, size_t size)
{
    draco::DecoderBuffer buffer;
    buffer.Init(reinterpret_cast<const char *>(bytes), size);
    const auto type = draco::Decoder::GetEncodedGeometryType(&buffer);
    const auto decoded = draco::Decoder().DecodePointCloudFromBuffer(&buffer);
    if (!type.ok() || !decoded.ok())
        return false;
    const draco::PointCloud &cloud = *decoded.value();
    mesh.vertex_count = cloud.num_points();
    for (int32_t i = 0; i < cloud.num_attributes(); i++)
        if (!copy_attribute(mesh, *cloud.attribute(i)))
            return false;
    if (type.value() != draco::TRIANGULAR_MESH)
        return true;
    const auto &triangles = static_cast<const draco::Mesh &>(cloud);
    mesh.indices.reserve(3 * size_t(triangles.num_faces()));
    for (draco::FaceIndex i(0); i < triangles.num_faces(); ++i)
        for (const draco::PointIndex &corner : triangles.face(i))
            mesh.indices.push_back(corner.value());
    return true;
}

} // namespace

draco_result draco_decode(draco_mesh **mesh, const uint8_t *bytes, size_t size)
{
    *mesh = nullptr;
    try {
        *mesh = new draco_mesh;
        return decode(**mesh, bytes, size) ? DRACO_OK : DRACO_DAMAGED;
    } catch (const std::bad_alloc &) {
        return DRACO_OUT_OF_MEMORY;
    } catch (const std::exception &) {
        return DRACO_DAMAGED;
    }
}

void draco_destroy(draco_mesh *mesh)
{
    delete mesh;
}

draco_array draco_indices(const draco_mesh *mesh)
{
    return {reinterpret_cast<const uint8_t *>(mesh->indices.data()), uint32_t(mesh->indices.size()),
            1, gltf_uint32};
}

bool draco_attribute(const draco_mesh *mesh, uint32_t id, draco_array *array)
{
    for (const draco_mesh::attribute &attribute : mesh->attributes) {
        if (attribute.id == id) {
            *array = {attribute.bytes.data(), mesh->vertex_count, attribute.width,
                      attribute.component};
            return true;
        }
    }
    return false;
}
